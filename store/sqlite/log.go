package sqlite

import "github.com/argseal/argseal/store"

const logSchema = ``

func (d *db) Log() store.Log { return nil }
