name: kata
version: 0.1.0
description: Turns the tool routines that your agent repeats into tools that you approve.
author: The Kata maintainers
license: MIT
requires_hermes: ">=0.19.0"
provides_tools:
  - kata  # a hidden placeholder; each approved kata adds a tool of its own
provides_hooks:
  - pre_tool_call
  - post_tool_call
  - pre_llm_call
  - post_api_request
  - api_request_error
  - transform_llm_output
  - pre_gateway_dispatch
  - on_session_start
  - on_session_end
provides_middleware:
  - llm_execution
config_schema:
  min_support:
    type: int
    default: 3
    description: Separate conversations that a routine needs before it is proposed.
  min_confidence:
    type: float
    default: 0.75
    description: The confidence, from 0 to 1, that a routine needs before it is proposed.
  max_steps:
    type: int
    default: 8
    description: The longest routine to look for.
  step_timeout_s:
    type: float
    default: 60
    description: Seconds that one step may take.
  read_retries:
    type: int
    default: 1
    description: How often a failed read is tried again. Other steps never are.
  retention_days:
    type: float
    default: 30
    description: Days for which history, runs and guard decisions are kept.
  record:
    type: bool
    default: true
    description: Turn off to pause recording. Active katas go on working.
  conversation_gap_h:
    type: float
    default: 6
    description: Hours of silence after which a chat counts as a new conversation.
  spot_check_every:
    type: int
    default: 20
    description: Of the ticks that a job's kata could answer, one in this many goes to the model; 0 for never.
  chat_read_only:
    type: bool
    default: false
    description: Let /kata look but not change anything, for chats that others can write in.
  tool_effects:
    type: dict
    default: {}
    description: Tool-name globs, each with its effect (read, write, external or unknown).
  token_prices:
    type: dict
    default: {}
    description: Model-name globs, each with its dollars for a million tokens (input, output, cache_read, cache_write).
  policy:
    type: str
    default: balanced
    choices: [permissive, balanced, max]
    description: The guard's preset.
  policy_rules:
    type: list
    default: []
    description: Your own guard rules. One that cannot be read stops all katas from running.
