from ittsdemo.cli import main

raise SystemExit(main())
