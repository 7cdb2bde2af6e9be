package command

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// lineFlag is the hidden flag behind shell completion. The shells' scripts know only the commands' names. They pass the
// line up to the cursor to this flag, which prints the words that fit, and they offer files if there are none. The flag
// parser's own completion is not used, because it runs the command if the line has a "--".
const lineFlag = "--complete-line"

//go:embed completion
var scripts embed.FS

// Choices maps a flag, written with its dashes, to the values that completion offers after it, and a subcommand to the
// values of its first argument. A value of the form KEY=WORD is offered in two steps.
type Choices map[string][]string

// CompletionMetadata returns the App.Metadata through which completion finds a command's Choices. choices is called
// only to complete a line.
func CompletionMetadata(choices func() Choices) map[string]any {
	return map[string]any{lineFlag: choices}
}

func shells() []string { return []string{"bash", "fish", "zsh"} }

// addCompletion gives app the flag that prints a shell's script.
func addCompletion(app *cli.App) {
	const usage = "print the script that completes all of vefkit's commands in `SHELL`: bash, fish or zsh"
	app.Flags = append(app.Flags, &cli.StringFlag{Name: "completion", Usage: usage})
	action := app.Action
	app.Action = func(c *cli.Context) error {
		if !c.IsSet("completion") {
			return action(c)
		}
		shell := strings.ToLower(c.String("completion"))
		if !slices.Contains(shells(), shell) {
			return Usagef(c, "--completion is %q, but must be bash, fish or zsh", shell)
		}
		script, err := scripts.ReadFile("completion/" + shell)
		if err == nil {
			_, err = c.App.Writer.Write(script)
		}
		return err
	}
}

// complete prints the words that can stand at the end of a line.
func complete(app *cli.App, line string) {
	start := strings.LastIndexAny(line, " \t") + 1
	before, word := strings.Fields(line[:start]), line[start:]
	if len(before) == 0 {
		return
	}
	var found []string
	for _, candidate := range candidates(app, before[1:], word) {
		if rest, fits := strings.CutPrefix(candidate, word); fits {
			if key, _, assigns := strings.Cut(rest, "="); assigns {
				candidate = word + key + "="
			}
			found = append(found, candidate)
		}
	}
	slices.Sort(found)
	for _, candidate := range slices.Compact(found) {
		if candidate != word || !strings.HasSuffix(word, "=") {
			fmt.Fprintln(app.Writer, candidate)
		}
	}
}

// candidates returns what may follow the arguments, whether or not it starts with word.
func candidates(app *cli.App, args []string, word string) (all []string) {
	var choices Choices
	if offered, ok := app.Metadata[lineFlag].(func() Choices); ok {
		choices = offered()
	}
	flags, position := append(slices.Clone(app.Flags), cli.VersionFlag), 0
	var sub *cli.Command
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			return nil
		case strings.HasPrefix(arg, "-") && takesValue(flags, strings.TrimLeft(arg, "-")):
			i++
			if i == len(args) && arg == "--completion" {
				return shells()
			} else if i == len(args) {
				return choices[arg]
			}
		case strings.HasPrefix(arg, "-") && arg != "-":
		case sub == nil && position == 0 && app.Command(arg) != nil:
			sub = app.Command(arg)
			flags = slices.Clone(sub.Flags)
		default:
			position++
		}
	}
	switch {
	case strings.HasPrefix(word, "-"):
		for _, f := range append(flags, cli.HelpFlag) {
			all = append(all, "--"+f.Names()[0])
		}
	case position > 0:
	case sub != nil:
		return choices[sub.Name]
	default:
		for _, c := range app.VisibleCommands() {
			all = append(all, c.Name)
		}
	}
	return all
}
