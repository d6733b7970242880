package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/perfkit/perfkit/internal/needs"
)

// The "remote" machines here are real servers that the tests start on loopback.

func (r *rig) awaitPort(port string) {
	r.eventually(func() string {
		connection, err := net.Dial("tcp", "127.0.0.1:"+port)
		return complaint(err != nil || connection.Close() != nil, "nothing listens on port "+port)
	})
}

// startSSH makes the host name "box" lead to an ssh server.
func (r *rig) startSSH() {
	server, client := needs.Program(r.T, "sshd", "openssh-server"), needs.Program(r.T, "ssh", "openssh-client")
	if err := os.MkdirAll("/run/sshd", 0o755); err != nil {
		needs.Missing(r.T, "starting an ssh server needs root")
	}
	me, err := user.Current()
	r.must(err)
	port, key := unusedPort(), r.path("key")
	r.finish(r.startProgram("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key), 0)
	r.write("sshd_config", fmt.Sprintf("ListenAddress 127.0.0.1:%s\nHostKey %s\nAuthorizedKeysFile %[2]s.pub\n"+
		"StrictModes no\nUsePAM yes\nPidFile none\n", port, key))
	r.startProgram(server, "-D", "-f", r.path("sshd_config"))
	public, _ := os.ReadFile(key + ".pub")
	r.write("known_hosts", fmt.Sprintf("[127.0.0.1]:%s %s", port, public))
	r.write("ssh_config", fmt.Sprintf("Host box\nHostName 127.0.0.1\nPort %s\nUser %s\nIdentityFile %s\n"+
		"UserKnownHostsFile %s\n",
		port, me.Username, key, r.path("known_hosts")))
	r.write("bin/ssh", fmt.Sprintf("#!/bin/sh\nexec %s -F %s \"$@\"\n", client, r.path("ssh_config")))
	r.must(os.Chmod(r.path("bin/ssh"), 0o755))
	r.env = append(r.env, "PATH="+r.path("bin")+":"+os.Getenv("PATH"))
	r.awaitPort(port)
}

// profileRemotely checks that a prepared input arrives, and that a killed perfkit leaves nothing running.
func (r *rig) profileRemotely(keys string) {
	r.spec(true, "-report 1", "sizes: [100k]\nprepare: sh -c 'head -c {size} /dev/zero > {dir}/input'\n"+keys)
	r.perfkit(0, "profile")
	r.expect(r.calls()[0].Digest, "^100000:")
	r.expectNothingLeft()

	calls := len(r.calls())
	r.spec(true, "-hang-above 0", "sizes: [1]\ntimeout: 1h\n"+keys)
	s := r.start("profile", "--force")
	r.awaitCalls(calls + 1)
	r.must(s.Process.Kill())
	_ = s.Wait()
	r.expectNothingRunning()
}

func TestLauncherOverSSH(t *testing.T) {
	notInShort(t)
	t.Parallel()
	r := newRig(t, asProcess)
	r.startSSH()
	r.profileRemotely("launcher: ssh box")
}

func TestEngineOverSSH(t *testing.T) {
	t.Parallel()
	r := newRig(t, inDocker)
	r.startSSH()
	r.profileRemotely("host: ssh://box")
}

// startTLSEngine serves the local engine to clients that have the certificate in the rig's folder, and returns its URL.
func (r *rig) startTLSEngine() string {
	socket := strings.TrimPrefix(strings.TrimSpace(r.docker("context", "inspect", "--format",
		"{{.Endpoints.docker.Host}}")), "unix://")
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	r.must(err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	template.Subject.CommonName = "test"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	r.must(err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	r.must(err)
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	r.write("ca.pem", string(certificate))
	r.write("cert.pem", string(certificate))
	r.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER})))
	config := &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(),
	}
	config.ClientCAs.AppendCertsFromPEM(certificate)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", config)
	r.must(err)
	r.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, socket)
		}
	}()
	return "tcp://" + listener.Addr().String()
}

func relay(client net.Conn, socket string) {
	defer client.Close()
	engine, err := net.Dial("unix", socket)
	if err != nil {
		return
	}
	defer engine.Close()
	go func() {
		_, _ = io.Copy(engine, client)
		_ = engine.(*net.UnixConn).CloseWrite()
	}()
	_, _ = io.Copy(client, engine)
}

func TestEngineOverTLS(t *testing.T) {
	t.Parallel()
	needsDocker(t)
	r := newRig(t, inDocker)
	r.env = append(r.env, "DOCKER_CERT_PATH="+r.dir)
	r.profileRemotely("host: " + r.startTLSEngine())
}

func TestEngineByDockerContext(t *testing.T) {
	t.Parallel()
	needsDocker(t)
	r := newRig(t, inDocker)
	r.docker("--config", r.path("docker"), "context", "create", "lab", "--docker",
		fmt.Sprintf("host=%s,ca=%s/ca.pem,cert=%[2]s/cert.pem,key=%[2]s/key.pem", r.startTLSEngine(), r.dir))
	r.env = append(r.env, "DOCKER_CONFIG="+r.path("docker"))
	r.profileRemotely("host: lab")
	r.spec(true, "", "sizes: [1]\nhost: lap")
	r.expect(r.perfkit(2, "profile", "--force"), `host "lap" is neither a URL`)
}

func TestPullWithStoredCredentials(t *testing.T) {
	t.Parallel()
	needs.Program(t, "docker-registry", "docker-registry")
	r := newRig(t, inDocker)
	image, port := fnImage(t), unusedPort()
	hash, err := bcrypt.GenerateFromPassword([]byte("password"), bcrypt.MinCost)
	r.must(err)
	r.write("htpasswd", "tester:"+string(hash))
	r.write("registry.yml", fmt.Sprintf("version: 0.1\nstorage: {filesystem: {rootdirectory: %s/images}}\n"+
		"http: {addr: '127.0.0.1:%s'}\n"+
		"auth: {htpasswd: {realm: test, path: %[1]s/htpasswd}}\n", r.dir, port))
	r.startProgram("docker-registry", "serve", "registry.yml")
	r.awaitPort(port)
	r.write("docker/config.json", fmt.Sprintf(`{"auths": {"127.0.0.1:%s": {"auth": %q}}}`, port,
		base64.StdEncoding.EncodeToString([]byte("tester:password"))))
	remote := "127.0.0.1:" + port + "/fn:1"
	r.docker("tag", image, remote)
	r.docker("--config", r.path("docker"), "push", remote)
	r.docker("rmi", remote)
	r.Cleanup(func() { _ = exec.Command("docker", "rmi", remote).Run() })

	args := []string{"profile", "--sizes", "1", "--image", remote, "--", "/fn", "-report", "1"}
	r.env = append(r.env, "DOCKER_CONFIG="+r.path("nobody"))
	r.expect(r.perfkit(2, args...), "target local: image .* cannot be pulled.*docker login")
	r.env = append(r.env, "DOCKER_CONFIG="+r.path("docker"))
	r.perfkit(0, args...)
	r.expectNothingLeft()
}
