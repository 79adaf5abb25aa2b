package integration

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"
	"go.yaml.in/yaml/v2"

	"gridis/conf"
)

// These tests play the orchestrator. Each container is a process on an address of 127.0.0.x, with free ports for those in the files.

// A pod is one container's place: it outlives its processes.
type pod struct {
	t          *testing.T
	ip, volume string
	ports      map[int]int // for those in the files
	args, env  []string
	*process
}

func newPods(t *testing.T, count int) (pods []*pod) {
	main := freePort()
	for i := range count {
		pods = append(pods, &pod{t: t, ip: "127.0.0." + strconv.Itoa(11+i), volume: t.TempDir(), ports: map[int]int{6379: main, 8080: freePort()}})
	}
	return pods
}

// run starts the image's entry point. names stands in for DNS, in the arguments.
func (p *pod) run(names map[string][]*pod) {
	dockerfile, err := os.ReadFile("../packaging/Dockerfile")
	defaults := regexp.MustCompile(`(?m)^ENV ` + conf.DefaultsVariable + `="(.*)"$`).FindSubmatch(dockerfile)
	if defaults == nil {
		p.t.Fatalf("the image has no defaults: %v", err)
	}
	args := []string{"--port=" + strconv.Itoa(p.ports[6379])}
	for _, arg := range p.args {
		flag, value, _ := strings.Cut(arg, "=")
		switch flag {
		case "--admin-port":
			port, _ := strconv.Atoi(value)
			value = strconv.Itoa(p.ports[port])
		case "--cluster-announce-hostname":
			value = p.resolve(names, value)[0].ip
		case "--cluster-join":
			var seeds []string
			for seed := range strings.SplitSeq(value, ",") {
				for _, other := range p.resolve(names, strings.TrimSuffix(seed, ":6379")) {
					seeds = append(seeds, other.at(6379))
				}
			}
			value = strings.Join(seeds, ",")
		}
		args = append(args, flag+"="+value)
	}
	cmd := exec.Command(binary, args...)
	confined := strings.NewReplacer("*", p.ip, "/data", p.volume).Replace(string(defaults[1]))
	cmd.Env = append(slices.Clone(p.env), conf.DefaultsVariable+"="+confined)
	p.process = launch(p.t, cmd)
}

func (p *pod) resolve(names map[string][]*pod, name string) []*pod {
	if names[name] == nil {
		p.t.Fatalf("the name %q would not resolve", name)
	}
	return names[name]
}

func (p *pod) at(port int) string { return p.ip + ":" + strconv.Itoa(p.ports[port]) }

func (p *pod) operator() *redis.Client {
	return (&process{address: p.at(6379)}).client(p.t, redis.Options{Password: gridPassword, MaxRetries: -1})
}

// get returns the status and the body, or the error.
func get(client *http.Client, url string) string {
	response, err := client.Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, bytes.TrimSpace(body))
}

func awaitOneCluster(t *testing.T, pods []*pod) {
	t.Helper()
	for _, p := range pods {
		if !p.awaitReady() {
			t.Fatalf("the pod at %s has exited", p.ip)
		}
	}
	for _, p := range pods {
		c := p.operator()
		eventually(t, "a settled cluster", func() bool {
			info := c.InfoMap(t.Context(), "grid").Val()["Grid"]
			return info["grid_state"] == "ok" && info["grid_moving"] == "0" && info["grid_members"] == strconv.Itoa(len(pods))
		})
	}
	expect(t, pods[0].operator().Set(t.Context(), "witness", pods[0].cmd.Process.Pid, 0), "OK")
	for _, p := range pods {
		expect(t, p.operator().Get(t.Context(), "witness"), strconv.Itoa(pods[0].cmd.Process.Pid))
	}
}

// manifest has the fields that the test uses, of every kind of object.
type manifest struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct {
		ClusterIP           string `yaml:"clusterIP"`
		PublishNotReady     bool   `yaml:"publishNotReadyAddresses"`
		MaxUnavailable      int    `yaml:"maxUnavailable"`
		ServiceName         string `yaml:"serviceName"`
		PodManagementPolicy string `yaml:"podManagementPolicy"`
		Replicas            int
		Template            struct {
			Spec struct{ Containers []container }
		}
	}
}

type container struct {
	Args []string
	Env  []struct {
		Name      string
		ValueFrom map[string]map[string]string `yaml:"valueFrom"`
	}
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Startup   httpProbe `yaml:"startupProbe"`
	Liveness  httpProbe `yaml:"livenessProbe"`
	Readiness httpProbe `yaml:"readinessProbe"`
}

type httpProbe struct {
	Get struct{ Path, Port string } `yaml:"httpGet"`
}

func (c container) probe(p *pod, probe httpProbe) string {
	for _, port := range c.Ports {
		if port.Name == probe.Get.Port {
			return get(http.DefaultClient, "http://"+p.at(port.Number)+probe.Get.Path)
		}
	}
	return "no port is named " + probe.Get.Port
}

// configure gives a pod its environment and arguments. fields has the values that those refer to.
func (c container) configure(p *pod, fields map[string]string) {
	var references []string
	for _, variable := range c.Env {
		value := fields[cmp.Or(variable.ValueFrom["fieldRef"]["fieldPath"], variable.ValueFrom["secretKeyRef"]["key"])]
		p.env, references = append(p.env, variable.Name+"="+value), append(references, "$("+variable.Name+")", value)
	}
	for _, arg := range c.Args {
		p.args = append(p.args, strings.NewReplacer(references...).Replace(arg))
	}
}

func readManifests(t *testing.T) map[string]manifest {
	text, err := os.ReadFile("../packaging/kubernetes.yaml")
	objects := map[string]manifest{}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); err == nil; {
		var m manifest
		err = decoder.Decode(&m)
		objects[m.Kind+" "+m.Metadata.Name] = m
	}
	if err != io.EOF {
		t.Fatal(err)
	}
	return objects
}

func TestTheStatefulSet(t *testing.T) {
	t.Parallel()
	objects := readManifests(t)
	set := objects["StatefulSet gridis"].Spec
	if headless := objects["Service "+set.ServiceName].Spec; headless.ClusterIP != "None" || !headless.PublishNotReady || set.PodManagementPolicy != "Parallel" {
		t.Fatal("all pods must start, and have addresses in DNS, before any is ready")
	}
	c, pods := set.Template.Spec.Containers[0], newPods(t, set.Replicas)
	names := map[string][]*pod{set.ServiceName: pods}
	for i, p := range pods {
		name := "gridis-" + strconv.Itoa(i)
		names[name+"."+set.ServiceName+".shop.svc"] = pods[i : i+1]
		c.configure(p, map[string]string{
			"metadata.name": name, "metadata.namespace": "shop", "metadata.labels['topology.kubernetes.io/zone']": []string{"", "east", "west"}[i%3],
			"password": gridPassword, "cluster-secret": "open sesame",
		})
	}
	awaitProbe := func(p *pod, probe httpProbe, want string) {
		t.Helper()
		eventually(t, probe.Get.Path+" to give "+want, func() bool { return c.probe(p, probe) == want })
	}

	const reason = "this server is waiting to join a cluster: the seeds have 1 of the 3 servers that are to found it"
	first := pods[2]
	first.run(names)
	awaitProbe(first, c.Startup, "200 ok")
	awaitProbe(first, c.Liveness, "200 ok")
	awaitProbe(first, c.Readiness, "503 "+reason)
	if err := first.operator().Get(t.Context(), "k").Err(); err == nil || err.Error() != "CLUSTERDOWN "+reason {
		t.Errorf("a member that waits answered %v", err)
	}
	pods[0].run(names)
	pods[1].run(names)
	awaitOneCluster(t, pods)
	c0 := pods[0].operator()
	expect(t, c0.Set(t.Context(), "kept", "yes", 0), "OK")
	if members := fmt.Sprint(do(t, c0, "GRID.MEMBERS").Val()); !strings.Contains(members, "version:0.") || !strings.Contains(members, "zone:west") {
		t.Errorf("the members are %s", members)
	}

	t.Log("as many pods as the budget allows are evicted, and lose their volumes")
	evicted := pods[:objects["PodDisruptionBudget gridis"].Spec.MaxUnavailable]
	for _, p := range evicted {
		_ = p.cmd.Process.Signal(syscall.SIGTERM)
		_, _ = p.wait()
	}
	awaitProbe(first, c.Readiness, "200 ok")
	expect(t, first.operator().Get(t.Context(), "kept"), "yes")
	for _, p := range evicted {
		p.volume = t.TempDir()
		p.run(names)
	}
	awaitOneCluster(t, pods)

	t.Log("all return at new addresses")
	for i, p := range pods {
		p.kill()
		p.ip = "127.0.0." + strconv.Itoa(21+i)
	}
	for _, p := range pods {
		p.run(names)
	}
	awaitOneCluster(t, pods)
	for _, p := range pods {
		awaitProbe(p, c.Readiness, "200 ok")
		expect(t, p.operator().Get(t.Context(), "kept"), "yes")
	}
}

func TestTheComposeFile(t *testing.T) {
	t.Parallel()
	var file struct {
		Services map[string]struct {
			Hostname    string
			Command     []string
			Environment map[string]string
		}
	}
	text, err := os.ReadFile("../packaging/compose.yaml")
	if err = cmp.Or(err, yaml.Unmarshal(text, &file)); err != nil {
		t.Fatal(err)
	}
	expand := func(s string) string {
		return os.Expand(s, func(reference string) string {
			name, _, _ := strings.Cut(reference, ":")
			return map[string]string{"GRIDIS_PASSWORD": gridPassword, "GRIDIS_CLUSTER_SECRET": "another sesame"}[name]
		})
	}
	pods, names := newPods(t, len(file.Services)), map[string][]*pod{}
	for i, name := range slices.Sorted(maps.Keys(file.Services)) {
		service, p := file.Services[name], pods[i]
		names[name] = pods[i : i+1]
		// A server that is bound to all addresses announces its host's name.
		p.args = []string{"--cluster-announce-hostname=" + service.Hostname}
		for _, arg := range service.Command {
			p.args = append(p.args, expand(arg))
		}
		for variable, value := range service.Environment {
			p.env = append(p.env, variable+"="+expand(value))
		}
	}
	for _, p := range pods {
		p.run(names)
	}
	awaitOneCluster(t, pods)
	if got := get(http.DefaultClient, "http://"+pods[0].at(8080)+"/readyz"); got != "200 ok" {
		t.Errorf("/readyz gave %s", got)
	}
}
