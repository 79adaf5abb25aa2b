package conf

import (
	"strings"
	"testing"
)

func TestARepeatedFlagAddsUp(t *testing.T) {
	inDirWith(t, "redis.conf", "save 5 5\n")
	for args, want := range map[string]string{
		"--save,900,1,--save,300,10":                  "900 1 300 10",
		"redis.conf,--save,900 1,--SAVE=300 10":       "900 1 300 10",
		"--save,900,1,--save,,--save 60 1,--save=2 2": "60 1 2 2",
		"--save,900,1,--save,":                        "",
	} {
		expect(t, parse(t, strings.Split(args, ",")...), map[string]string{"save": want})
	}
	s := parse(t, "--client-output-buffer-limit normal 1 2 3", "--client-output-buffer-limit pubsub 4 5 6",
		"--user ann on", "--user bob on", "--port 1", "--port=1", "--hz 1", "--hz 2")
	if s.OutputLimits.Normal.HardBytes != 1 || s.OutputLimits.PubSub.HardBytes != 4 || len(s.Users) != 2 || s.Port != 1 {
		t.Errorf("limits %v, users %q, port %d", &s.OutputLimits, s.Users, s.Port)
	}
}

func TestARepeatedFlagThatCannotAddUpIsRefused(t *testing.T) {
	for args, want := range map[string]string{
		"--requirepass hunter2 --requirepass hunter3": "--requirepass: it is given twice, with different values",
		"--lua-time-limit 1 --busy-reply-threshold 2": "--busy-reply-threshold: it is given twice",
		"--bind 127.0.0.1 --bind ::1":                 "--bind: it is given twice; put all its values after one flag",
		"--cluster-join a:1 --cluster-join b:1":       "--cluster-join: it is given twice",
		"--user ann on >hunter2 --user ann +get":      "--user: user ann is given twice",
		"--cluster-init --port 1 --cluster-init no":   "--cluster-init: it is given twice",
		"--save 900 --save 1":                         "Invalid save parameters",
	} {
		if _, err := ParseFlags(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: %v; want %s", args, err, want)
		}
	}
}

func TestAFlagAndItsValueMayBeOneArgument(t *testing.T) {
	s := parse(t, "--maxmemory 1mb", `--requirepass "a=b c"`, "--bind 127.0.0.1", "::1", `--save ""`, "--logfile=my log", "--dir", "--my dir")
	expect(t, s, map[string]string{
		"maxmemory": "1048576", "requirepass": "a=b c", "bind": "127.0.0.1 ::1", "save": "", "logfile": "my log", "dir": "--my dir",
	})
	for _, args := range [][]string{{"--requirepass", "--port 1"}, {`--requirepass "hunter2`}, {"--requirepas hunter2"}} {
		if _, err := ParseFlags(args); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", args, err)
		}
	}
}

func TestTheFileAndTheFlagsOverrideTheEnvironmentsDefaults(t *testing.T) {
	inDirWith(t, "redis.conf", "port 2\ntimeout 2\n")
	s, err := ParseFlagsOver("--bind * --port 1 --timeout 1", []string{"redis.conf", "--timeout", "3"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, s, map[string]string{"bind": "*", "port": "2", "timeout": "3"})
	if _, err := ParseFlagsOver("--prot 1", nil); err == nil || !strings.HasPrefix(err.Error(), DefaultsVariable) {
		t.Errorf("a fault in the variable gave %v", err)
	}
}
