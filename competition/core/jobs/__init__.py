"""The work of the workers and the sweeper. Only jobs may open the `vault`.

`tasks` receives a message, `leases` claims its row, and `handlers` names the function to call.
"""
