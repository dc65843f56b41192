from psorbf.cli.main import main

main()
