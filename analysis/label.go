package analysis

// WithLabel returns the run under a label, by which tables and pictures call it instead of by its folder.
func (r *Run) WithLabel(label string) *Run { return (*Run)(r.folder().WithLabel(label)) }
