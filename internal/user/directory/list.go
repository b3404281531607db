package directory

import (
	"context"
	"iter"
	"slices"
	"strings"
)

const pageSize = 1000

// All yields, in order, the users in the file and the store whose ids sort
// after the given one. It stops at an error.
func (d *Directory) All(ctx context.Context, after string) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for {
			page, err := d.List(ctx, after, pageSize)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, record := range page {
				if !yield(record, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
			after = page[pageSize-1].User.ID
		}
	}
}

// List returns up to limit users whose ids sort after the given one, in order.
// Users behind the lookup webhook cannot be listed.
func (d *Directory) List(ctx context.Context, after string, limit int) ([]*Record, error) {
	records, err := decodeEntries(d.stored.List(ctx, after, limit))
	if err != nil {
		return nil, err
	}
	start, there := slices.BinarySearchFunc(d.file, after, func(r *Record, id string) int { return strings.Compare(r.User.ID, id) })
	if there {
		start++
	}
	records = append(slices.DeleteFunc(records, d.shadowed), d.file[start:min(start+limit, len(d.file))]...)
	slices.SortFunc(records, byID)
	return records[:min(limit, len(records))], nil
}

// Count returns how many users the file and the store hold.
func (d *Directory) Count(ctx context.Context) (int, error) {
	count, err := d.stored.Count(ctx)
	return count + len(d.file), err
}

// Search returns up to limit users for an admin: those whom text fits as a
// login hint, or else those whose id, name, address or number holds it. The
// second kind is sought among the first 50,000 users only, to stay quick.
func (d *Directory) Search(ctx context.Context, text string, limit int) ([]*Record, error) {
	const maxScanned = 50_000
	found, err := d.local(ctx, d.parse(text))
	if err != nil || len(found) > 0 {
		return found[:min(limit, len(found))], err
	}
	text = strings.ToLower(strings.TrimSpace(text))
	scanned := 0
	for record, err := range d.All(ctx, "") {
		if scanned++; err != nil || scanned > maxScanned || len(found) == limit {
			return found, err
		}
		if u := &record.User; strings.Contains(strings.ToLower(u.ID+"\n"+u.Name+"\n"+u.Email+"\n"+u.Phone), text) {
			found = append(found, record)
		}
	}
	return found, nil
}
