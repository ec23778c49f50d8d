# Text signals alone. Downloads nothing.
name: fast
stages:
  - stage: sentencize
  - stage: detect
    model: none
