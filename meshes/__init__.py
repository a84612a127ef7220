"""The bundled instruments, and the code that models them."""
