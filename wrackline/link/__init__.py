"""The radio link: its messages, their authenticated packets, and the transports that carry them."""
