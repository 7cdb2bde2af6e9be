package study

import (
	"os"
	"path/filepath"
	"strconv"

	"github.com/vefkit/vefkit/analysis/internal/files"
	"github.com/vefkit/vefkit/netmodel/config"
)

// A workOrder is the content of pending/N.json. With the configuration in pending/N.toml, it is all that a worker needs
// for one replay, so the study's file may change or go once the sweep is planned.
type workOrder struct {
	plannedReplay
	Version string        `json:"version"`
	Traces  []files.Input `json:"traces"`
	// Configured has the files that the configuration names: the fabric's, and the jobs' maps.
	Configured []files.Input `json:"fabric_inputs"`
}

// The files of a work order: the order itself, its configuration, and the reason if it failed.
const (
	orderExtension  = ".json"
	configExtension = ".toml"
	errorExtension  = ".error"
)

func orderPath(dir string, n int, extension string) string {
	return filepath.Join(dir, ordersDir, strconv.Itoa(n)+extension)
}

// write puts the order and its configuration into a staging folder, which is published once it has all orders.
func (o *workOrder) write(stage string, c config.Config) error {
	text, err := c.TOML()
	if err == nil {
		err = os.WriteFile(orderPath(stage, o.Order, configExtension), text, 0o666)
	}
	if err == nil {
		err = files.StageJSON(orderPath(stage, o.Order, orderExtension), o)
	}
	return err
}
