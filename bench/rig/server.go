//go:build linux

// Package rig starts the servers under test, and reads what they use.
package rig

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const patience = 2 * time.Minute

// Program is a server's executable.
type Program struct{ Name, Path string }

// Server is a process that serves on 127.0.0.1, with a directory of its own.
type Server struct {
	Program
	*Client
	Port int

	dir, cores string
	flags      []string
	process    *exec.Cmd
	exited     chan struct{}
}

// Start runs a program on cores, in a new directory under parent, and waits until it answers.
func Start(program Program, parent, cores string, flags ...string) (*Server, error) {
	dir, dirErr := os.MkdirTemp(parent, program.Name)
	port, err := FreePort()
	if err := errors.Join(dirErr, err); err != nil {
		return nil, err
	}
	flags = append([]string{"--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--dir", dir}, flags...)
	s := &Server{Program: program, Port: port, dir: dir, cores: cores, flags: flags}
	return s, s.Launch()
}

// FreePort is one that nothing listens on just now.
func FreePort() (int, error) {
	listener, err := net.Listen("tcp", address(0))
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// Address is the server's host and port.
func (s *Server) Address() string { return address(s.Port) }

// Launch starts the process, again after Kill, and waits until it has loaded its data.
func (s *Server) Launch() error {
	log, err := os.Create(s.logPath())
	if err != nil {
		return err
	}
	defer log.Close()
	process, exited := exec.Command("taskset", append([]string{"-c", s.cores, s.Path}, s.flags...)...), make(chan struct{})
	process.Stdout, process.Stderr = log, log
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := process.Start(); err != nil {
		return err
	}
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	for began := time.Now(); time.Since(began) < patience; {
		if client, err := Dial(s.Port); err == nil {
			if fields, _ := client.Info("persistence"); fields["loading"] == "0" {
				s.Client = client
				return nil
			}
			client.Close()
		}
		select {
		case <-exited:
			return fmt.Errorf("%s stopped: %s", s.Name, s.Log())
		case <-time.After(10 * time.Millisecond):
		}
	}
	s.Kill()
	return fmt.Errorf("%s did not answer in %v: %s", s.Name, patience, s.Log())
}

// Kill ends the process, and keeps its files.
func (s *Server) Kill() {
	if s.Client != nil {
		s.Close()
	}
	_ = s.process.Process.Kill()
	<-s.exited
}

// Discard ends the process, and removes its files.
func (s *Server) Discard() {
	s.Kill()
	_ = os.RemoveAll(s.dir)
}

// Signal sends the process one.
func (s *Server) Signal(signal os.Signal) error { return s.process.Process.Signal(signal) }

// Log is what the process has printed.
func (s *Server) Log() string {
	text, _ := os.ReadFile(s.logPath())
	return string(text)
}

func (s *Server) logPath() string { return s.dir + ".log" }

// Resident is the process's resident memory in bytes.
func (s *Server) Resident() (float64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.process.Process.Pid))
	if err != nil {
		return 0, err
	}
	var mapped, resident int
	_, err = fmt.Sscan(string(text), &mapped, &resident)
	return float64(resident * os.Getpagesize()), err
}

// PeakResident is the most that Resident has ever been.
func (s *Server) PeakResident() (float64, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, line, _ := strings.Cut(string(text), "VmHWM:")
	var kilobytes float64
	_, err = fmt.Sscan(line, &kilobytes)
	return kilobytes * 1024, err
}

// CPU is the processor time that the process has used.
func (s *Server) CPU() (time.Duration, error) {
	clock := ^s.process.Process.Pid<<3 | 2 // as clock_getcpuclockid makes it
	var used unix.Timespec
	err := unix.ClockGettime(int32(clock), &used)
	return time.Duration(used.Nano()), err
}

// Pin moves this process to cores.
func Pin(cores string) error {
	return exec.Command("taskset", "--all-tasks", "--pid", "--cpu-list", cores, strconv.Itoa(os.Getpid())).Run()
}
