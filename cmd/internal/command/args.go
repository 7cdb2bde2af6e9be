package command

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// flagsFirst moves flags in front of the other arguments, and a subcommand in
// front of both, because the parser stops looking for flags at the first
// argument. Everything after "--" stays an argument.
func flagsFirst(app *cli.App, args []string) ([]string, error) {
	known := slices.Clone(app.Flags)
	for _, sub := range app.Commands {
		known = append(known, sub.Flags...)
	}
	var sub, flags, rest []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--":
			rest = append(rest, args[i+1:]...)
			i = len(args)
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			if len(sub)+len(rest) == 0 && app.Command(arg) != nil {
				sub = append(sub, arg)
			} else {
				rest = append(rest, arg)
			}
		case !takesValue(known, strings.TrimLeft(arg, "-")):
			flags = append(flags, arg)
		case i+1 == len(args) || strings.HasPrefix(args[i+1], "--"):
			return nil, fmt.Errorf("%s needs a value; see %s --help", arg, app.Name)
		default:
			flags = append(flags, arg, args[i+1])
			i++
		}
	}
	if len(app.Commands) > 0 && len(sub) == 0 && len(rest) > 0 {
		return []string{"--", rest[0]}, nil // the app's action refuses it, where the parser would blame a flag
	}
	if slices.Contains(flags, "--help") || slices.Contains(flags, "-h") {
		return append(sub, "--help"), nil // an argument would be taken for a help topic
	}
	return slices.Concat(sub, flags, []string{"--"}, rest), nil
}

func takesValue(known []cli.Flag, name string) bool {
	return slices.ContainsFunc(known, func(f cli.Flag) bool {
		doc, ok := f.(cli.DocGenerationFlag)
		return ok && doc.TakesValue() && slices.Contains(f.Names(), name)
	})
}
