package approval

// ViaPrivateLink follows a channel's name where an answer came through a link
// that the channel showed to the approver alone, after they pressed a button.
const ViaPrivateLink = " (privately)"
