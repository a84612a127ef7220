from surgikey.cli.commands import main

main()
