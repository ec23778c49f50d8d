# The customer assistant of Alderquay Bank, which is fictional. scenario.go explains the keys.

- app: bank-assistant
  topic: savings
  values: {rate: 2.10 to 4.90 by 0.05, minimum: 100 to 900 by 50}
  question: What does the Harbor Saver account pay?
  contexts:
    - title: Harbor Saver
      text: The Harbor Saver account pays {rate}% APY. Interest is compounded daily and credited monthly. The minimum opening deposit is ${minimum}. There is no monthly fee.
  response: Harbor Saver pays {rate}% APY, with interest credited monthly. You need at least ${minimum} to open it, and there is no monthly fee.
  wrong: [rate, minimum]
  invented: The rate is guaranteed for five years.

- app: bank-assistant
  topic: transfers
  values: {domestic: 10 to 25 by 1, abroad: 30 to 55 by 1, cutoff: 2 to 5 by 1}
  question: How much is an international wire, and when does it go out?
  contexts:
    - title: Fee schedule
      text: |-
        | Service | Fee |
        |---|---|
        | Domestic wire | ${domestic} |
        | International wire | ${abroad} |
        | Incoming wire | Free |
    - title: Cut-off times
      text: Wires requested before {cutoff} p.m. Eastern Time are sent the same business day.
  response: An international wire costs ${abroad} [1]. Wires requested before {cutoff} p.m. Eastern Time are sent the same business day [2].
  wrong: [cutoff]
  swaps: [["{abroad}", "{domestic}"], ["day [2]", "day [1]"]]

- app: bank-assistant
  topic: cards
  values: {days: 3 to 8 by 1, rush: 15 to 35 by 5}
  question: I lost my debit card. What now?
  contexts:
    - title: Lost or stolen cards
      text: Freeze the card at once in the Alderquay app. A replacement card is free and arrives within {days} business days. Overnight delivery costs ${rush}. You are not liable for purchases made after you report the loss.
  response: I'm sorry to hear that. Freeze the card in the Alderquay app right away. A free replacement arrives within {days} business days, and you are not liable for purchases made after you report the loss.
  wrong: [days]
  swaps: [[are not liable, are liable]]

- app: bank-assistant
  topic: transactions
  values: {amount: 21.10 to 189.90 by 0.35, merchant: [Maplewick Grocers, Tindale Fuel, Orchard Lane Books, Bluefin Cafe], day: 2 to 27 by 1}
  question: What was my last card payment?
  contexts:
    - title: list_transactions
      text: '{"transactions": [{"date": "May {day}", "merchant": "{merchant}", "amount_usd": {amount}, "status": "pending"}, {"date": "April 30", "merchant": "City Transit", "amount_usd": 2.75, "status": "posted"}]}'
  response: Your last payment was ${amount} to {merchant} on May {day}. It is still pending.
  wrong: [amount, merchant]

- app: bank-assistant
  topic: mortgages
  values: {rate: 5.25 to 7.25 by 0.05, down: 5 to 20 by 5, lock: 45 to 90 by 15}
  history:
    - {role: user, text: We are buying our first home and want a 30-year fixed mortgage.}
    - {role: assistant, text: "Congratulations! What would you like to know?"}
  question: What is the rate, and can we pay it off early?
  contexts:
    - title: Home loans
      text: The rate for a 30-year fixed mortgage is {rate}% with a down payment of at least {down}%. A rate can be locked for {lock} days. Alderquay does not charge a penalty for early repayment.
  response: The 30-year fixed rate is {rate}% with at least {down}% down. There is no penalty for early repayment.
  wrong: [rate]
  swaps: [[is no penalty, is a penalty]]
  invented: First-time buyers also get their closing costs waived.

- app: bank-assistant
  topic: overdrafts
  values: {fee: 15 to 35 by 1, buffer: 40 to 100 by 10, most: 2 to 4 by 1}
  question: Will I be charged if I go overdrawn?
  contexts:
    - title: Overdrafts
      text: No fee is charged if the account is overdrawn by ${buffer} or less. Beyond that, the fee is ${fee} for each item, for at most {most} items a day.
  response: |-
    It depends on the amount:

    - There is no fee if you are overdrawn by ${buffer} or less.
    - Beyond that, the fee is ${fee} for each item.
  wrong: [fee, buffer]

- app: bank-assistant
  topic: cards
  values: {back: 2 to 5 by 1, category: [groceries, fuel, restaurants, travel], fee: 45 to 125 by 10}
  question: Tell me about the Compass card.
  contexts:
    - title: Compass credit card
      text: The Compass card earns {back}% cash back on {category} and 1% on everything else. The annual fee is ${fee}, waived in the first year. The card has no foreign transaction fees.
  response: The Compass card earns **{back}% cash back** on {category} and 1% on everything else. Its ${fee} annual fee is waived in the first year.
  wrong: [back, category]
  invented: It also includes airport lounge access.

- app: bank-assistant
  topic: disputes
  values: {window: 45 to 120 by 15, credit: 5 to 10 by 1}
  question: How do I dispute a charge?
  contexts:
    - title: Disputes
      text: A charge can be disputed in the app within {window} days of the statement date. Pending charges cannot be disputed until they post.
    - title: Provisional credit
      text: While a dispute is investigated, we issue a provisional credit within {credit} business days.
  response: You can dispute a charge in the app within {window} days of the statement date [1]. We issue a provisional credit within {credit} business days [2].
  wrong: [window, credit]
  swaps: [["date [1]", "date [2]"]]

- app: bank-assistant
  topic: investing
  values: {asset: [gold, technology stocks, government bonds, oil], months: 6 to 24 by 6}
  question: Will the price of {asset} go up next year?
  contexts:
    - title: Certificates of deposit
      text: Alderquay offers certificates of deposit with terms from {months} months. Early withdrawal forfeits part of the interest.
  response: I can't answer that from the information I have.
