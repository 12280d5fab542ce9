version: 1
title: A branch waits for its own last iteration, though other edges come near
source: cargo fuzz run dependencies
expect:
  - {target: engine, verdict: agree}
