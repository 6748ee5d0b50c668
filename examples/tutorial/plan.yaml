title: Share a trip's costs
tasks:
  - id: T1
    title: Split a cost evenly
    criteria: [{text: The shares add up to the cost, test: test_loses_no_cent}]
  - id: T2
    title: Group thousands in amounts
    criteria: [{text: "123450 cents is 1,234.50", test: test_groups_thousands}]
