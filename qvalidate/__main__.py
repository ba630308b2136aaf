from qvalidate.cli.main import main

main()
