# Faults that the server once had, for TestSabotageIsFound. SABOTAGED is true
# only in the run of the fault that it belongs to.

- name: unlisted-phone
  fault: A paired phone is listed nowhere.
  breaks: [every device and permit is listed]
  edits:
    - file: internal/admin/users.go
      after: "for i := range profile.Devices {"
      insert: |
        if SABOTAGED && profile.Devices[i].Kind == "pairing" { continue }

- name: phone-outlives-disable
  fault: A paired phone outlives a disable.
  breaks: [every device and permit is listed]
  edits:
    - file: internal/user/person/profile.go
      after: "p.Subscriptions = nil"
      insert: |
        if SABOTAGED { return }

- name: repeat-joins
  fault: After an approver has enrolled a key, a repeat joins a request that they can never approve.
  breaks: ["an open request can be answered by someone who has been told, or it ends"]
  edits:
    - file: internal/approval/prospect.go
      after: "func (b *Ballot) NeedsNewRequest() bool {"
      insert: |
        if SABOTAGED && !b.IsUser() { return false }

- name: button-of-an-old-link
  fault: After a device was removed, an older link shows an Approve button that always fails.
  breaks: [every button works]
  edits:
    - file: internal/web/way.go
      after: "link := o.obstacleWith(nil)"
      insert: |
        if SABOTAGED && link == approval.LinkEnded { return byLink }

- name: button-of-a-filled-place
  fault: A card whose place is filled shows an Approve button that always fails.
  breaks: [every button works]
  edits:
    - file: internal/web/way.go
      after: "func (o *openCard) approvalMethod(passkeysWork bool) method {"
      insert: |
        if SABOTAGED && o.Barred(approval.Approve, approval.Means{}) == approval.PlaceFilled { return byLink }

- name: failed-checks-end-all
  fault: One member's five failed checks end the request for the whole group.
  breaks: ["a request moves when it should, and only then"]
  edits:
    - file: internal/approval/service/decide.go
      after: "b.Approver.FailedChecks++"
      insert: |
        if SABOTAGED && b.Approver.OutOfTries() { return c.move(b.Approval, approval.Unverified, event.Body{}) }

- name: leaver-reads
  fault: Someone who has left the group still reads every argument.
  breaks: [nobody reads a card who may not]
  edits:
    - file: internal/approval/ballot.go
      after: "func (b *Ballot) MayRead() bool {"
      insert: |
        if SABOTAGED && !b.Approver.Prompted.IsZero() { return true }

- name: joiner-is-never-asked
  fault: Members are frozen when the request is made, so someone who joins is never asked.
  breaks: ["an open request can be answered by someone who has been told, or it ends"]
  edits:
    - file: internal/approval/service/ask.go
      after: "record := p.Approver"
      insert: |
        started := func(r approval.Requirement) bool { return len(r.Escalate) > 0 }
        waitsForTurn := s.parts.Config.Limits.PromptsPerMinute > 0
        isLate := record.Prompted.IsZero() && now.Sub(a.Request.Created) > 30*time.Second
        if SABOTAGED && isLate && !waitsForTurn && !slices.ContainsFunc(a.Requirements, started) { continue }

- name: nobody-left
  fault: Disabling the only approver leaves the request pending, with nobody to answer.
  breaks: ["an open request can be answered by someone who has been told, or it ends"]
  edits:
    - file: internal/approval/prospect.go
      after: "met := func(least Prospect) bool { return a.seatWith(people, least).Met() }"
      insert: |
        if SABOTAGED && !met(unreachable) { return "", "" }

- name: ended-requests-keep-turns
  fault: A prompt that must wait books a later turn, and keeps it when its request ends.
  breaks: ["an open request can be answered by someone who has been told, or it ends"]
  edits:
    - file: internal/approval/service/turns.go
      after: "own := turn{cmp.Or(a.Request.Batch, a.ID), records.Fingerprint(a.Request.User), c.Now().UnixMilli()}"
      insert: |
        if SABOTAGED {
          now := own.At
          if i := slices.IndexFunc(*stored, func(t turn) bool { return t.Approval == own.Approval }); i >= 0 {
            return (*stored)[i].At <= now, nil
          }
          same := slices.DeleteFunc(slices.Clone(*stored), func(t turn) bool { return t.User != own.User })
          if len(same) >= share {
            own.At = max(now, same[len(same)-share].At+60_000)
          }
          *stored = append(*stored, own)
          turns.Put(c.Change, stored, c.Now().Add(time.Hour))
          return own.At <= now, nil
        }

- name: closed-again
  fault: The job of a "closed" message is finished on the approver's shard, so it runs again and again.
  breaks: [no job is left, each message goes out once]
  edits:
    - file: push/dispatch/followup.go
      after: "addresses = without(addresses, f.reached)"
      insert: |
        if SABOTAGED { f.owner = m.User }
    - file: internal/records/change.go
      after: "func (c *Change) Finish(job store.Job) {"
      insert: |
        if SABOTAGED { job.Shard = c.Shard() }

- name: phone-keeps-approve
  fault: A notification keeps its Approve button after someone else has filled the place.
  breaks: [every button works]
  edits:
    - file: internal/approval/standing.go
      after: "func (b *Ballot) Standing() Standing {"
      insert: |
        if SABOTAGED && b.barredFromApproving() == PlaceFilled { return Asking }
