package audit

import (
	"context"

	"github.com/argseal/argseal/internal/audit/receipt"
)

// Checkpoint is the log's size and root, both readable and signed.
type Checkpoint struct {
	Size   int64        `json:"size"`
	Root   receipt.Hash `json:"root"`
	Signed string       `json:"checkpoint"`
	// Note is the same as a C2SP signed note.
	Note string `json:"note"`
}

// Checkpoint signs the log as it stands, with all that has been acknowledged.
func (l *Log) Checkpoint(ctx context.Context) (*Checkpoint, error) {
	t, err := l.seal(ctx)
	if err != nil {
		return nil, err
	}
	signer, err := l.NoteSigner()
	if err != nil {
		return nil, err
	}
	note, err := signer.Sign(t.tree())
	if err != nil {
		return nil, err
	}
	_, signed, err := l.checkpointAt(ctx, t)
	return &Checkpoint{t.Size, t.root(), signed, note}, err
}

func (l *Log) checkpointAt(ctx context.Context, t *tip) (*receipt.Checkpoint, string, error) {
	now, err := l.parts.Records.Now(ctx)
	if err != nil {
		return nil, "", err
	}
	checkpoint := &receipt.Checkpoint{Issuer: l.parts.Config.Issuer, Signed: now.Unix(), Size: t.Size, Root: t.root()}
	signed, err := checkpoint.Sign(l.signer(ctx))
	return checkpoint, signed, err
}

func (l *Log) signer(ctx context.Context) receipt.Signer {
	return func(typ string, payload []byte) (string, error) { return l.parts.Sign(ctx, typ, payload) }
}
