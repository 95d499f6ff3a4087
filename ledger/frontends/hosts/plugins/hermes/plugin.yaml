name: git-ledger
version: "1.0.0"
description: Gives the agent the ledger's brief, and asks its gate before each tool call.
