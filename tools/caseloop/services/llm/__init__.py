"""Language models behind the OpenAI and Anthropic protocols. An SDK loads with the first request."""
