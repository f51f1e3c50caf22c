/* Every kind's table, by service and then kind. The includer defines KIND(). */
KIND(ec2_subnet)
KIND(iam_role)
