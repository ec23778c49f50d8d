# For messages such as {"request_id": "r-1", "bot": "billing-bot", "query": "…", "passages": ["…"], "answer": "…"}.
id: request_id
app: bot
question: query
contexts: passages
response: answer
