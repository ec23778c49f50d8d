package demo

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"sync"
)

//go:embed guide
var guideFiles embed.FS

// guide has the scenarios that come with no contexts. Like scenarios, it panics on a broken file.
var guide = sync.OnceValue(func() []scenario {
	all, err := loadScenarios(guideFiles, "guide/*.yaml")
	if err != nil {
		panic(err)
	}
	return all
})

// AddGuide adds the answers of an app that sends no contexts, for a pipeline that looks them up in the knowledge base.
func (g *Generator) AddGuide() {
	g.scenarios, g.round = append(g.scenarios[:len(g.scenarios):len(g.scenarios)], guide()...), nil
}

// WriteKnowledge replaces a folder by the demo's knowledge base.
func WriteKnowledge(folder string) error {
	knowledge, err := fs.Sub(guideFiles, "guide/knowledge")
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	return os.CopyFS(folder, knowledge)
}
