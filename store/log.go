package store

// Log holds sealed events.
type Log interface{}
