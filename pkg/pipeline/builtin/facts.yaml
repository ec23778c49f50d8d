# Scores an answer by FACTS Grounding, with the LLMs that --facts-judge names.
name: facts
stages:
  - stage: sentencize
  - stage: facts
