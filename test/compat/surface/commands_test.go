package surface

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/argoproj-labs/rollouts-resource-plugin/test/compat/internal/release"
	"github.com/argoproj-labs/rollouts-resource-plugin/test/internal/cluster"
)

var programs = []struct{ file, pkg, releasedVariable string }{
	{"controller.txt", cluster.OurController, "RELEASED_CONTROLLER"},
	{"cli.txt", cluster.OurCLI, "RELEASED_CLI"},
}

func TestRecordCommands(t *testing.T) {
	recording := release.Recording(t)
	for _, program := range programs {
		recording.WriteLines(t, program.file, describeCommand(helpOf(t, released(t, program.releasedVariable)), nil))
	}
}

func TestCommands(t *testing.T) {
	for _, program := range programs {
		t.Run(filepath.Base(program.pkg), func(t *testing.T) {
			path, err := cluster.Build(t.Context(), program.pkg)
			require.NoError(t, err)
			today := describeCommand(helpOf(t, path), nil)
			release.Each(t, func(t *testing.T, r release.Release) {
				assertNoBreaks(t, r, release.Lost(r.Lines(t, program.file), today))
			})
		})
	}
}

func TestCommandsCheckFindsBreaks(t *testing.T) {
	describe := func(edit func(get *cobra.Command)) []string {
		return describeCommand(func(path []string) string {
			root, get := &cobra.Command{Use: "tool"}, &cobra.Command{Use: "get", Aliases: []string{"g"}, Run: func(*cobra.Command, []string) {}}
			get.Flags().IntP("limit", "l", 5, "How many,\nat most")
			root.AddCommand(get)
			edit(get)
			command, _, err := root.Find(path)
			require.NoError(t, err)
			return command.UsageString()
		}, nil)
	}
	const limit = "get --limit -l int (default 5)"
	for name, test := range map[string]struct {
		edit func(*cobra.Command)
		lost []string
	}{
		"added flag": {func(get *cobra.Command) { get.Flags().Bool("all-of-them", false, "All") }, []string{}},
		"flag":       {func(get *cobra.Command) { get.ResetFlags() }, []string{limit}},
		"shorthand":  {func(get *cobra.Command) { get.Flag("limit").Shorthand = "m" }, []string{limit}},
		"default":    {func(get *cobra.Command) { get.Flag("limit").DefValue = "6" }, []string{limit}},
		"type":       {func(get *cobra.Command) { get.ResetFlags(); get.Flags().UintP("limit", "l", 5, "How many") }, []string{limit}},
		"alias":      {func(get *cobra.Command) { get.Aliases = nil }, []string{"get alias g"}},
		"command":    {func(get *cobra.Command) { get.Use = "show" }, []string{"get", limit, "get alias g"}},
	} {
		assert.Equal(t, test.lost, release.Lost(describe(func(*cobra.Command) {}), describe(test.edit)), name)
	}
}

func helpOf(t *testing.T, program string) func(path []string) string {
	return func(path []string) string {
		command := exec.Command(program, slices.Concat(path, []string{"--help"})...)
		// Some defaults depend on the environment.
		command.Env = []string{"HOME=/home/user"}
		text, err := command.CombinedOutput()
		require.NoError(t, err, "%s: %s", command, text)
		return string(text)
	}
}

var (
	helpSection = regexp.MustCompile(`(?m)^(Aliases|Available Commands|Flags|Global Flags):\n((?:.+\n)+)`)
	// A flag's usage may go on in lines that are indented further than any flag is.
	flagEntry   = regexp.MustCompile(`(?m)^(?:  (-\w), | {6})(--[\w-]+)((?: \S+)?)  .*(?:\n {7}.*)*`)
	flagDefault = regexp.MustCompile(`\(default .*\)$`)
)

// describeCommand reads from the help of a command, and of those below it, a line for each command, alias and flag.
func describeCommand(help func(path []string) string, path []string) (facts []string) {
	add := func(words ...string) {
		facts = append(facts, strings.Join(strings.Fields(strings.Join(slices.Concat(path, words), " ")), " "))
	}
	for _, section := range helpSection.FindAllStringSubmatch(help(path), -1) {
		switch title, body := section[1], section[2]; title {
		case "Aliases":
			for _, alias := range strings.Split(body, ",")[1:] {
				add("alias", alias)
			}
		case "Available Commands":
			for line := range strings.Lines(body) {
				name := strings.Fields(line)[0]
				add(name)
				facts = append(facts, describeCommand(help, slices.Concat(path, []string{name}))...)
			}
		default:
			for _, flag := range flagEntry.FindAllStringSubmatch(body, -1) {
				add(flag[2], flag[1], flag[3], flagDefault.FindString(flag[0]))
			}
		}
	}
	return facts
}
