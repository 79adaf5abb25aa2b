package route

import (
	"gridis/cluster/txn"
	"gridis/store"
)

// This file carries a transaction's steps to its branches, and their answers back.

func (t *transaction) ask(p *participant, s step) answer {
	if p == t.self && s.kind == stepReach { // the usual step, which has nothing to wait for
		a, _ := t.rt.ownBranch().perform(t.address(p, s))
		return a
	}
	return t.exchange([]*participant{p}, s)[0]
}

// tell is exchange for a step that needs no answer.
func (t *transaction) tell(participants []*participant, s step) {
	s.silent = true
	t.exchange(participants, s)
}

// exchange has some branches do a step at once. The coordinator's own comes last: when it
// unlocks it serves blocked clients, and must not wait for shards while later members' are held.
func (t *transaction) exchange(participants []*participant, s step) []answer {
	x, answers := t.rt.x, make([]answer, len(participants))
	sent, own := make([]bool, len(participants)), -1
	for i, p := range participants {
		if p == t.self {
			own = i
			continue
		}
		sent[i], answers[i] = t.send(p, t.address(p, s)), answer{hindrance: notLed}
	}
	var commit *store.Commit
	if own >= 0 {
		answers[own], commit = t.rt.ownBranch().perform(t.address(t.self, s))
	}
	if s.silent {
		return nil
	}
	x.Detach()
	if commit.Wait() != nil {
		answers[own].vote.Outcome = txn.Uncertain
	}
	if own >= 0 && s.delivers {
		t.rt.service.undelivered.await(x.Tenant)
	}
	for i, p := range participants {
		if sent[i] {
			answers[i] = t.receive(p)
		}
	}
	x.Pace() // the wait counts towards a script's time limit
	return answers
}

// address fills in what every step to a participant carries.
func (t *transaction) address(p *participant, s step) *step {
	s.keep, s.age, s.writes, s.watch = p.shares, t.rt.requestAge(), t.need.Writes, t.rt.watchRef
	p.engaged = true
	return &s
}

// send reports false if the step has surely not been sent. A branch lasts only as long as the link on which it began.
func (t *transaction) send(p *participant, s *step) bool {
	f, message := t.rt.updateForwarder(), append([]byte{msgStep}, stepFormat.Encode(*s)...)
	if s.opens && s.waiting == txn.ForNothing {
		message[0] = msgStepAtOnce
	}
	if p.link != nil {
		return f.sendOn(p.link, message)
	}
	p.link = f.send(p.member, message)
	return p.link != nil
}

func (t *transaction) receive(p *participant) answer {
	for {
		switch received := p.link.take(); {
		case received.responses != nil:
			a, _ := answerFormat.Decode(received.responses) // a member's is sound
			for _, denial := range a.denials {
				t.rt.x.LogDenial(denial)
			}
			return a
		case received.lost:
			return answer{hindrance: notLed, vote: txn.Vote{Outcome: txn.Uncertain}}
		}
		<-p.link.forwarder.news
	}
}

// serveStep is the other end of send and receive.
func (s *remoteSession) serveStep(message []byte) {
	s.service.serving.Add(1)
	defer s.service.serving.Add(-1)
	next, _ := stepFormat.Decode(message) // a member's is sound
	a := answer{hindrance: notLed}
	var commit *store.Commit
	if s.Tenant != nil && (s.unapplied == nil || next.kind != stepReach) {
		s.working(func() {
			b, used := s.router.ownBranch(), s.Tx().RequireLeader
			a, commit = b.perform(&next)
			if next.writes && commit != nil {
				s.router.slowDown(used)
			}
			s.Finish()
		})
	}
	if next.silent {
		return
	}
	if commit.Wait() != nil {
		a.vote.Outcome = txn.Uncertain
	}
	if next.delivers && s.Tenant != nil {
		s.service.undelivered.await(s.Tenant)
	}
	a.denials, s.denials = s.denials, nil
	s.answer(a)
}

func (s *remoteSession) refuseStep() { s.answer(answer{hindrance: inUse}) }

func (s *remoteSession) answer(a answer) {
	s.stream.Send(append([]byte{msgResponses}, answerFormat.Encode(a)...))
}
