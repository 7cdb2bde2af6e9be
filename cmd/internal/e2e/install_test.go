//go:build unix

package e2e

import (
	"os/exec"
	"testing"
)

func TestTaggedBuildKnowsItsVersionAndNeedsNoCheckout(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		missing(t, "git", err)
	}
	got := newShell(t).ok(`mkdir clone; cd clone
		for name in go.mod go.sum cmd vef replay netmodel workloads analysis; do cp -R "$ROOT/$name" .; done
		export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
		git init -q; git add .; git -c user.name=test -c user.email=test@example.com commit -qm all; git tag v1.2.3
		CGO_ENABLED=0 GOBIN="$OLDPWD/é bin" go install -buildvcs=true ./cmd/vef-gen ./cmd/vef-replay
		cd ..; rm -rf clone; PATH="$PWD/é bin:$PATH"
		vef-gen flows --hosts 8 --sizes hadoop --load 0.1 --duration 100us -o - | vef-replay - --fabric roce -o run | head -1
		vef-replay --version; grep '"version"' run/run.json`)
	if want := "status        complete\nvef-replay version v1.2.3\n  \"version\": \"v1.2.3\",\n"; got != want {
		t.Errorf("got\n%s", got)
	}
}
