from nmtlib.cli import main

main()
