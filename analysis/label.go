package analysis

// WithLabel returns the run under a label, by which tables, pictures and errors call it instead of by its folder.
func (r *Run) WithLabel(label string) *Run { return (*Run)(r.folder().WithLabel(label)) }
