# Text signals, then the model where they leave doubt.
name: detect
stages:
  - stage: sentencize
  - stage: detect
  - stage: patterns
    fuse: true
