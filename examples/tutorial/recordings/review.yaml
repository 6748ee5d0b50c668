verdict: approve
confidence: high
