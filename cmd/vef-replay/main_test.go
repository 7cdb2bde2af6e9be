//go:build unix

package main

import (
	"testing"

	"github.com/vefkit/vefkit/cmd/internal/clitest"
)

func TestScenarios(t *testing.T) { clitest.Scenarios(t) }

func TestHelpHasExamples(t *testing.T) { clitest.HelpHasExamples(t, "vef-replay", "vef-replay a.vef") }
