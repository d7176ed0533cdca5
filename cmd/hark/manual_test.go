package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

const commandsPage = "../../docs/commands.md"

const commandsPreface = `# Commands

Results go to standard output, and warnings and progress to standard error. The exit status is 0 when the input was
analysed, 1 when it could not be, 2 for a fault in the command line, and 3 for incidents under ` + "`--fail-on-incident`" + `.
` + "`hark completion bash|zsh|fish|powershell`" + ` prints a completion script.
`

// TestTheCommandsPageIsCurrent holds the reference, which is also the man page, to the flags themselves.
func TestTheCommandsPageIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString(commandsPreface)
	describeCommands(&page, newRoot())
	if os.Getenv("HARK_UPDATE") != "" {
		if err := os.WriteFile(commandsPage, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, err := os.ReadFile(commandsPage); err != nil || string(have) != page.String() {
		t.Errorf("docs/commands.md is out of date (%v); run: HARK_UPDATE=1 go test ./cmd/hark -run CommandsPage", err)
	}
}

func describeCommands(page *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.Hidden {
			continue
		}
		if cmd.HasSubCommands() {
			describeCommands(page, cmd)
			continue
		}
		fmt.Fprintf(page, "\n## %s\n\n%s.\n\n```text\n%s %s\n", cmd.CommandPath(), cmd.Short, parent.CommandPath(), cmd.Use)
		if cmd.HasLocalFlags() {
			fmt.Fprintf(page, "\n%s", cmd.LocalFlags().FlagUsagesWrapped(110))
		}
		page.WriteString("```\n")
	}
}
