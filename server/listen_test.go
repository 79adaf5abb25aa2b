package server

import (
	"errors"
	"net"
	"os"
	"syscall"
	"testing"
)

func TestAnOptionalAddressThatIsInUseStopsTheStart(t *testing.T) {
	taken, port, err := Listen(Endpoints{Hosts: []string{"127.0.0.1"}})
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll(taken)
	listeners, _, err := Listen(Endpoints{Hosts: []string{"-127.0.0.1", "-::1"}, Port: port})
	defer closeAll(listeners)
	if !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAnAddressThatTheMachineLacksIsPassedOver(t *testing.T) {
	for errno, want := range map[syscall.Errno]bool{syscall.EADDRNOTAVAIL: true, syscall.EAFNOSUPPORT: true, syscall.EACCES: false, syscall.EMFILE: false} {
		if got := isAbsent(&net.OpError{Op: "listen", Err: os.NewSyscallError("bind", errno)}); got != want {
			t.Errorf("%v: passed over is %v", errno, got)
		}
	}
}
