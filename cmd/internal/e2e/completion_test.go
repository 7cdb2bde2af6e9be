//go:build unix

package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Each script prints what its shell offers at the end of the line $1, as whole words.
var completers = map[string]string{
	// Bash gives its function the part of the word after the last =.
	"bash": `bash -c 'eval "$(vef-gen --completion bash)"; COMP_LINE=$1 COMP_POINT=${#1} word=${1##* }; part=${word##*=}
		$(complete -p "${1%% *}" | grep -o "_[a-z]*") "${1%% *}" "$part"
		for reply in "${COMPREPLY[@]}"; do echo "${word%"$part"}$reply"; done' bash "$1"`,
	"fish": `HOME=$PWD/home fish --no-config -c 'vef-gen --completion fish | source; complete -C $argv[1]' "$1" | cut -f1`,
	// Zsh completes only on a terminal, which zpty provides. The line is then left in a file.
	"zsh": `zsh -fc 'zmodload zsh/zpty; zpty z zsh -f
		zpty -w z "autoload compinit; compinit -u -D; eval \"\$(vef-gen --completion zsh)\""
		zpty -w z "compadd() { local -a all; builtin compadd -O all \"\$@\"; print -l -- \$all >> offered }"
		zpty -w z "done_() { print FINI\"\"SHED }; zle -N done_; bindkey ^X done_"
		zpty -nw z "$1"$'"'\t\C-x'"'; zpty -r z out "*FINISHED*"; zpty -d z; cat offered; rm offered' zsh "$1"`,
}

func TestCompletionInEachShell(t *testing.T) {
	for name, script := range completers {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath(name); err != nil {
				missing(t, name, err)
			}
			s := newShell(t)
			for line, want := range map[string]string{
				"vef-analyze c":                           "check compare",
				"vef-analyze plot -o a.png cd":            "cdf",
				"vef-convert trace --format du":           "dumpi dumpi-ascii",
				"vef-fabric show --fabric ro":             "roce",
				"vef-gen flows --hosts 8 --dur":           "--duration",
				"vef-replay a.vef --f":                    "--fabric --force",
				"vef-replay --set link.ra":                "link.rate= link.rates=",
				"vef-replay --set flow.control=":          "flow.control=credit flow.control=none flow.control=pfc",
				"vef-sweep run --vary isolation.scheme=d": "isolation.scheme=dvl",
			} {
				if got := strings.Join(slices.Sorted(strings.FieldsSeq(s.ok(script, line))), " "); got != want {
					t.Errorf("%q: got %q, want %q", line, got, want)
				}
			}
		})
	}
}
