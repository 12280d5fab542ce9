version: 1
title: t.at[arange(n), i].add(u) is batch parallel too
expect:
  - {target: engine, verdict: agree, collectives: 0}
