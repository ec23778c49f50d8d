# The visitors' guide to Skerrow, a fictional island. It answers with no contexts, so the folder "knowledge" is all there is to check it by.

- app: visitor-guide
  topic: ferries
  question: Can I take my car to Skerrow?
  response: The Petrel is the car ferry to Skerrow. It carries 42 cars. The crossing takes 55 minutes.
  swaps: [[42 cars, 60 cars], [55 minutes, 25 minutes]]

- app: visitor-guide
  topic: sights
  question: Tell me about Gannet Point Lighthouse.
  response: Gannet Point Lighthouse was completed in 1871. It is 38 metres tall. Dogs are not allowed in the lighthouse.
  swaps: [["1871", "1902"], [38 metres, 52 metres], [are not allowed, are allowed]]

- app: visitor-guide
  topic: history
  question: Who was Edith Varley?
  response: Edith Varley was an engineer. She was born in Port Ansel in 1824. She died in 1902.
  swaps: [["1824", "1842"], ["1902", "1888"]]

- app: visitor-guide
  topic: walks
  question: Which walks are there?
  response: The Heron Trail is 7 km long. The Otter Trail is 12 km long.
  swaps: [[7 km, 4 km], [12 km, 20 km]]
  invented: The Puffin Trail is 3 km long.

- app: visitor-guide
  topic: sights
  question: What is there to see in town?
  response: Port Ansel is the capital of Skerrow. The Skerrow Maritime Museum has 19 boats. It is closed on Mondays.
  swaps: [[19 boats, 90 boats], [Port Ansel, Kelby]]
