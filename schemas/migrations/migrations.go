// Package migrations holds the numbered SQL files that build the store's tables and views.
//
// A file is named NNNN_topic.sql, counting from 1, and never changes once released. A semicolon at
// the end of a line ends a statement. A file is run again from its start if the process died in
// it, and by several processes at once, so each statement must be safe to repeat.
//
// A file is a text/template. {{.OnCluster}}, {{.Engine "MergeTree"}} and {{.Landing}} stand for
// what differs between one server and a cluster.
package migrations

import "embed"

// Files is the migrations.
//
//go:embed *.sql
var Files embed.FS
