// Lintdockerfile parses a Dockerfile from standard input with BuildKit, and fails on any error or warning.
// .ci/install-deploy-tools builds it in a module of its own, which keeps BuildKit out of Plumbline's.
package main

import (
	"log"
	"os"

	"github.com/moby/buildkit/frontend/dockerfile/instructions"
	"github.com/moby/buildkit/frontend/dockerfile/linter"
	"github.com/moby/buildkit/frontend/dockerfile/parser"
)

func main() {
	log.SetFlags(0)
	parsed, err := parser.Parse(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	if len(parsed.Warnings) > 0 {
		log.Fatal(parsed.Warnings[0].Short)
	}
	lint := linter.New(&linter.Config{Warn: func(rule, _, _, message string, _ []parser.Range) {
		log.Fatalf("%s: %s", rule, message)
	}})
	if _, _, err := instructions.Parse(parsed.AST, lint); err != nil {
		log.Fatal(err)
	}
}
