where: type == "answer"
id: request_id
time: created_ms
app: service.name
question: findLast(messages, .role == "user").content
response: choices[0].message.content
contexts:
  each: fromJSON(retrieval).hits
  text: .body
  id: .doc
tags:
  prompt: meta.prompt_version
