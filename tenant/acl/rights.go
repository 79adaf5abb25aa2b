package acl

import (
	"slices"
	"strings"
)

// Rights is how a user logs in, and what it may do. It is never changed.
type Rights struct {
	enabled, noPassword bool
	skipSanitizing      bool // kept for ACL LIST; payloads are always checked
	hashes              []string
	selectors           []*Selector // the first is the rules outside parentheses
	unrestricted        bool
}

// Dialect parses ACL rules, whose meaning depends on the commands that exist and on acl-pubsub-default.
type Dialect struct {
	*Catalog
	// AllChannels says that a new user or selector starts with every channel, instead of none.
	AllChannels bool
}

// NewRights is those of a new user, who is off and may do nothing.
func (d Dialect) NewRights() *Rights { return &Rights{selectors: []*Selector{d.newSelector()}} }

func (d Dialect) newSelector() *Selector {
	return &Selector{catalog: d.Catalog, allChannels: d.AllChannels}
}

// Apply returns base as rules change it. A selector may be spread over several of them.
func (d Dialect) Apply(base *Rights, rules ...string) (*Rights, error) {
	if tooLarge(rules) {
		return nil, errTooLarge
	}
	r := *base
	r.hashes, r.selectors = slices.Clone(r.hashes), slices.Clone(r.selectors)
	r.selectors[0] = r.selectors[0].clone()
	for len(rules) > 0 {
		length := 1
		if strings.HasPrefix(rules[0], "(") {
			length += slices.IndexFunc(rules, func(rule string) bool { return strings.HasSuffix(rule, ")") })
		}
		if length == 0 {
			return nil, errUnmatched(rules[0])
		}
		rule := strings.Join(rules[:length], " ")
		if err := r.apply(d, rule); err != nil {
			return nil, errInRule(rule, err)
		}
		rules = rules[length:]
	}
	root := r.selectors[0]
	root.commands.compile(d.Catalog)
	r.unrestricted = root.allKeys && root.allChannels && root.commands.hasAll()
	if tooLarge(r.Rules()) {
		return nil, errTooLarge
	}
	return &r, nil
}

func tooLarge(rules []string) bool {
	count, bytes := 0, 0
	for _, rule := range rules {
		bytes += len(rule)
		if bytes > maxRuleBytes {
			return true
		}
		count += max(len(words(rule)), 1)
	}
	return count > maxWords
}

func (r *Rights) apply(d Dialect, rule string) error {
	switch lower := strings.ToLower(rule); {
	case rule == "":
	case lower == "on" || lower == "off":
		r.enabled = lower == "on"
	case lower == "nopass" || lower == "resetpass":
		r.noPassword, r.hashes = lower == "nopass", nil
	case lower == "sanitize-payload" || lower == "skip-sanitize-payload":
		r.skipSanitizing = lower != "sanitize-payload"
	case lower == "clearselectors":
		r.selectors = r.selectors[:1]
	case lower == "reset":
		*r = *d.NewRights()
	case strings.IndexByte("><#!", rule[0]) >= 0:
		return r.applyPassword(rule)
	case rule[0] == '(':
		return r.addSelector(d, words(rule[1:len(rule)-1]))
	default:
		return r.selectors[0].apply(rule)
	}
	return nil
}

func (r *Rights) addSelector(d Dialect, rules []string) error {
	s := d.newSelector()
	for _, rule := range rules {
		if err := s.apply(rule); err != nil {
			return err
		}
	}
	s.commands.compile(d.Catalog)
	r.selectors = append(r.selectors, s)
	return nil
}

// Unrestricted reports that there is nothing to check.
func (r *Rights) Unrestricted() bool { return r.unrestricted }

// Selectors lists the selectors, starting with the rules outside parentheses.
func (r *Rights) Selectors() []*Selector { return r.selectors }

// AllowsAnyOf reports whether the user may run some command of a category, with some arguments.
func (r *Rights) AllowsAnyOf(category string) bool {
	return slices.ContainsFunc(r.selectors, func(s *Selector) bool {
		return slices.ContainsFunc(s.catalog.categories[category], func(number int) bool {
			return s.commands.has(number) || s.commands.firstArgs[number] != nil
		})
	})
}

// Flags lists the rules that are neither passwords nor permissions.
func (r *Rights) Flags() []string {
	flags := []string{"off"}
	if r.enabled {
		flags[0] = "on"
	}
	if r.noPassword {
		flags = append(flags, "nopass")
	}
	if r.skipSanitizing {
		return append(flags, "skip-sanitize-payload")
	}
	return append(flags, "sanitize-payload")
}

// Rules rebuild the rights from NewRights. Each selector is one of them.
func (r *Rights) Rules() []string {
	rules := r.Flags()
	for _, hash := range r.hashes {
		rules = append(rules, "#"+hash)
	}
	rules = append(rules, r.selectors[0].rules()...)
	for _, s := range r.selectors[1:] {
		rules = append(rules, "("+strings.Join(s.rules(), " ")+")")
	}
	return rules
}
