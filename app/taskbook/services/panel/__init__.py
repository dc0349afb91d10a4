"""From labels to verdicts: the experts' queue, their agreement, and rules for their absence."""
