package pipeline

// BuiltInSource is the YAML of the built-in pipeline with this name, or empty if there is none.
func BuiltInSource(name string) string {
	source, _ := builtInFiles.ReadFile("builtin/" + name + ".yaml")
	return string(source)
}
