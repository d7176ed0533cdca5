package timeline

// Timeline is safe for one writer and many readers.
type Timeline struct{}
