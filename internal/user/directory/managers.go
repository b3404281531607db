package directory

import (
	"context"
	"slices"
	"strings"
)

// managers holds back the rows of an import that name a manager, who may be
// further down the file, and may be named by e-mail address.
type managers struct {
	held    []packed
	holding []Row
	// ids maps each id in the file to itself, and each address key to its row's
	// id, or to "" if several rows have it.
	ids map[string]string
}

// hold notes who a row is, and reports whether it must wait for the rest of the file.
func (m *managers) hold(row Row) (held bool, err error) {
	if row.Has&HasManager == 0 {
		return false, nil
	}
	if row.Has&HasID != 0 {
		m.ids[row.User.ID] = row.User.ID
	}
	if key := string(EmailKey(row.User.Email)); !m.has(key) {
		m.ids[key] = row.User.ID
	} else {
		m.ids[key] = ""
	}
	if row.User.Manager == "" {
		return false, nil
	}
	if m.holding = append(m.holding, row); len(m.holding) == batchRows {
		err = m.flush()
	}
	return true, err
}

func (m *managers) has(key string) bool {
	_, has := m.ids[key]
	return has
}

func (m *managers) flush() error {
	if len(m.holding) == 0 {
		return nil
	}
	batch, err := pack(m.holding)
	m.held, m.holding = append(m.held, batch), m.holding[:0]
	return err
}

// checkHeld gives the rows that were held back their managers' ids, and checks them.
func (p *planner) checkHeld(ctx context.Context) error {
	if err := p.managers.flush(); err != nil {
		return err
	}
	resolved := map[string]string{}
	for batch := range slices.Chunk(p.managers.held, 1) {
		rows, err := unpack(batch)
		if err != nil {
			return err
		}
		slices.SortFunc(rows, func(a, b Row) int { return a.Line - b.Line })
		for i := range rows {
			if err := p.resolveManager(ctx, &rows[i], resolved); err != nil {
				return err
			}
		}
		if err := p.check(ctx, rows); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) resolveManager(ctx context.Context, row *Row, resolved map[string]string) (err error) {
	named := row.User.Manager
	id, known := resolved[named]
	if !known {
		if id, err = p.idOf(ctx, named, row.Has&HasID != 0); err != nil {
			return err
		}
		resolved[named] = id
	}
	if id != "" {
		row.User.Manager = id
	} else if p.UnknownManagers++; p.UnknownManagers == 1 {
		p.FirstUnknownManager = row.Line
	}
	return nil
}

// idOf returns the id of the one user with that id or address, or "". Where the
// file has no ids of its own, a user who already has the address keeps theirs.
func (p *planner) idOf(ctx context.Context, named string, fileHasIDs bool) (string, error) {
	q, key := query{ID: named}, ""
	if strings.Contains(named, "@") {
		q.Email, key = strings.ToLower(named), string(EmailKey(named))
	}
	switch {
	case p.managers.ids[named] == named:
		return named, nil
	case fileHasIDs && p.managers.has(key):
		return p.managers.ids[key], nil
	}
	found, err := p.local(ctx, q)
	switch len(found) {
	case 0:
		return p.managers.ids[key], err
	case 1:
		return found[0].User.ID, err
	}
	return "", err
}
