version: 1
title: An identity gather with an explicit and an implicit batch dimension returns the wrong columns
expect:
  - {target: engine, verdict: agree}
  - {target: xla, verdict: wrong-result}
  - {target: gspmd, verdict: wrong-result}
